-- Runs behind the oauth2 filter, which has put a valid session's access token into Authorization.
-- It asks the provider whose token that is, and names that person to the services.
-- oidc.py puts USERINFO and GROUPS in front of this file.

-- How long a change of groups, or a blocked account, may go unnoticed.
local REMEMBER_SECONDS = 30
local remembered, forget_at = {}, 0

local function utf8_of(hex)
  local code = tonumber(hex, 16)
  if code < 0x80 then return string.char(code) end
  local last = 0x80 + code % 64
  if code < 0x800 then return string.char(0xC0 + math.floor(code / 64), last) end
  return string.char(0xE0 + math.floor(code / 4096), 0x80 + math.floor(code / 64) % 64, last)
end

-- Envoy's Lua has no JSON parser. This gives an object's own texts, still escaped, and its groups.
local function read_claims(json)
  local texts, groups, depth, key = {}, {}, 0, nil
  -- From here on, each quotation mark begins or ends a string.
  json = json:gsub('\\(["\\/])', { ['"'] = "\\u0022", ["\\"] = "\\u005c", ["/"] = "/" })
  for before, text in json:gmatch('([^"]*)"([^"]*)"') do
    depth = depth + select(2, before:gsub("[[{]", "")) - select(2, before:gsub("[]}]", ""))
    if depth == 1 and before:match("^%s*:%s*$") then texts[key] = text
    elseif depth == 1 then key = text
    elseif depth == 2 and key == "groups" then
      groups[#groups + 1] = text:gsub("\\u(%x%x%x%x)", utf8_of)
    end
  end
  return texts, groups
end

-- Gives the provider's status, and the person as rpc/identity.py reads them if they have a group.
local function ask_provider(handle, authorization)
  local reply, body = handle:httpCall("oidc_userinfo", {
    [":method"] = "GET", [":authority"] = USERINFO.host, [":path"] = USERINFO.path,
    ["authorization"] = authorization, ["accept"] = "application/json",
  }, nil, 10000)
  if reply[":status"] ~= "200" then return reply[":status"] end
  local texts, groups = read_claims(body or "")
  if not texts.sub then return "502" end
  local grants = {}
  for _, group in ipairs(groups) do grants[#grants + 1] = GROUPS[group] end
  if #grants == 0 then return "200" end
  return "200", handle:base64Escape(('{"name":"%s","account":"%s","grants":[%s]}'):format(
    texts.name or "", texts.preferred_username or texts.nickname or texts.sub,
    table.concat(grants, ",")))
end

local function person_of(handle, authorization)
  if os.time() >= forget_at then remembered, forget_at = {}, os.time() + REMEMBER_SECONDS end
  if remembered[authorization] then return "200", remembered[authorization] end
  local status, person = ask_provider(handle, authorization)
  remembered[authorization] = person
  return status, person
end

-- filter.lua shows a browser the named page of notices.py in place of the sentence.
local function answer(handle, status, notice, sentence)
  handle:respond(
    { [":status"] = status, ["x-arcdock-notice"] = notice }, '{"detail":"' .. sentence .. '"}')
end

local function redirect(handle, location)
  handle:respond({ [":status"] = "302", ["location"] = location, ["cache-control"] = "no-store" }, "")
end

function envoy_on_request(handle)
  local headers = handle:headers()
  if not headers:get("x-arcdock-sign-in") then return end
  local authorization = headers:get("authorization")
  for _, name in ipairs({ "authorization", "cookie", "x-arcdock-sign-in" }) do headers:remove(name) end

  local path, query = headers:get(":path"):match("^([^?]*)%??(.*)$")
  if path == "/ui/signed-out" then return answer(handle, "200", "signed_out", "Signed out.") end
  if not authorization then
    if path == "/ui" then return answer(handle, "401", "signing_in", "Sign in first.") end
    return answer(handle, "401", "failed", "Sign in, or show a client certificate.")
  end
  if path == "/ui/sign-in" then
    -- The query is the page's own address after #. Only visible ASCII may go into a header.
    local fragment = query:gsub("%%([2-7]%x)", utf8_of):gsub("[^!-~]", "")
    return redirect(handle, "/ui/#" .. fragment)
  end

  local status, person = person_of(handle, authorization)
  -- Envoy invalidates `headers` while it waits for the provider.
  if person then return handle:headers():add("x-arcdock-person", person) end
  if status == "200" then
    return answer(handle, "403", "no_group", "You are in no group that may use arcdock.")
  elseif status ~= "401" and status ~= "403" then
    return answer(handle, "503", "provider_down", "The sign-in provider does not answer.")
  end
  -- The provider has ended the session. Its cookies must go, or signing in would never begin.
  if path == "/ui" then return redirect(handle, "/ui/sign-out") end
  answer(handle, "401", "failed", "Your session has ended. Sign in again.")
end
