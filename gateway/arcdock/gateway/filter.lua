-- The first filter for a request and the last for its reply. envoy.py puts these in front of this
-- file: ROUTES, PROXY_HEADER (only on the proxy's port), CERTIFICATE_FILE (only with TLS), SIGNS_IN,
-- NOTICES, NOTICE_POLICY and UNREACHABLE.

-- The only headers of a client that reach a service. Others could pose as an identity or steer gRPC.
local PASSED = {
  ["content-type"] = true, ["content-length"] = true, ["transfer-encoding"] = true,
  ["idempotency-key"] = true, ["if-none-match"] = true, ["traceparent"] = true,
  ["x-request-id"] = true, ["x-forwarded-proto"] = true,
}

local function refuse(handle, status, sentence, allow)
  local detail = '"' .. sentence .. '"'
  if status == "422" then detail = '[{"type":"encoding","loc":["query"],"msg":' .. detail .. '}]' end
  handle:respond(
    { [":status"] = status, ["content-type"] = "application/json", ["allow"] = allow },
    '{"detail":' .. detail .. '}')
end

-- Another site's page must not act with a browser's certificate or session. Without TLS the host
-- must be loopback too, or that site could point its own name at 127.0.0.1 and pass as ours.
local function is_foreign(headers, encrypted)
  local host = headers:get(":authority") or ""
  local origin = headers:get("origin")
  if origin and origin:match("^https?://(.*)$") ~= host then return true end
  local name = host:gsub(":%d+$", "")
  return not (encrypted or name == "localhost" or name == "[::1]" or name:match("^127[%d.]+$"))
end

local function find_route(verb, path)
  local verbs = {}
  for _, route in ipairs(ROUTES) do
    if path:match(route.pattern) then
      if route.verb == verb then return route end
      verbs[#verbs + 1] = route.verb
    end
  end
  return nil, table.concat(verbs, ", ")
end

-- Keeps the route's own parameters: any other could override one from the path.
local function own_query(route, query)
  local kept = {}
  for name, value in query:gmatch("([^&=]+)=([^&]*)") do
    if route.query[name] and value ~= "" then kept[#kept + 1] = name .. "=" .. value end
  end
  return #kept > 0 and "?" .. table.concat(kept, "&") or ""
end

-- Percent-encodes all but printable ASCII, which is all that gRPC takes in metadata.
local function printable(text)
  return (text:gsub("[^ -~]", function(char) return ("%%%02X"):format(char:byte()) end))
end

-- A URL's parts become protobuf strings, which a service can parse only if they are UTF-8.
local function is_utf8(url)
  local text = url:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
  for _, character in ipairs({
    "[\194-\223][\128-\191]", "\224[\160-\191][\128-\191]", "\237[\128-\159][\128-\191]",
    "[\225-\236\238\239][\128-\191][\128-\191]", "\240[\144-\191][\128-\191][\128-\191]",
    "[\241-\243][\128-\191][\128-\191][\128-\191]", "\244[\128-\143][\128-\191][\128-\191]",
  }) do
    if not text:find("[\128-\255]") then break end
    text = text:gsub(character, "?")
  end
  return not text:find("[\128-\255]")
end

local function keep_passed(headers)
  local sent = {}
  for name, value in pairs(headers) do
    if name:sub(1, 1) ~= ":" then sent[name] = value end
  end
  for name, value in pairs(sent) do
    if not PASSED[name] then headers:remove(name)
    elseif value:find("[^ -~]") then headers:replace(name, printable(value)) end
  end
end

-- The certificate that the proxy saw, as URL-encoded PEM. A header with more than one is ignored:
-- the proxy has then appended to a header that the client sent, and may have forged.
local function proxied_certificate(headers)
  local value = headers:get(PROXY_HEADER) or ""
  if PROXY_HEADER == "ssl-client-cert" then
    return headers:get("ssl-client-verify") == "SUCCESS" and value:match("^[^,]+$")
  end
  local _, certificates = value:gsub("Cert=", "")
  local _, hashes = value:gsub("Hash=", "")
  return certificates == 1 and hashes <= 1 and value:match('Cert="?([^";,]+)')
end

-- Gives the header that names the client to the services, and its value. They check a certificate
-- from a proxy against the clients' CA, which Envoy can do only in a handshake.
local function certificate_of(headers, tls)
  local proxied = PROXY_HEADER and proxied_certificate(headers)
  if proxied then return "x-arcdock-proxied-certificate", printable(proxied) end
  if tls and tls:peerCertificateValidated() then
    return "x-arcdock-certificate", tls:urlEncodedPemEncodedPeerCertificate()
  end
end

-- Every few seconds a request carries the gateway's own certificate, so that the services can warn
-- before it expires. The file is read anew, since it may be replaced while Envoy runs.
local shown_at = 0
local function show_own_certificate(headers)
  if not CERTIFICATE_FILE or math.abs(os.time() - shown_at) < 3 then return end
  shown_at = os.time()
  local file = io.open(CERTIFICATE_FILE)
  if not file then return end
  local pem = (file:read("*a") or ""):match("%-+BEGIN CERTIFICATE.-END CERTIFICATE%-+")
  file:close()
  if pem then headers:add("x-arcdock-gateway-certificate", printable(pem)) end
end

-- The steps of signing in and out, which no service answers. With "start", the oauth2 filter sends
-- a browser that has no session to the provider. With "optional" it lets it pass to people.lua.
local SIGN_IN_STEPS = {
  ["/ui/sign-in"] = "start", ["/ui/callback"] = "start",
  ["/ui/sign-out"] = "optional", ["/ui/signed-out"] = "optional",
}

-- Drops the client's headers, except those in PASSED and the cookies that signing in needs.
local function keep_for_sign_in(headers, mode)
  local cookie = headers:get("cookie")
  keep_passed(headers)
  headers:add("x-arcdock-sign-in", mode)
  if cookie then headers:add("cookie", cookie) end
end

function envoy_on_request(handle)
  local headers = handle:headers()
  local tls = handle:streamInfo():downstreamSslConnection()
  if is_foreign(headers, tls or PROXY_HEADER) then
    return refuse(handle, "403", "Requests from other web origins are refused.")
  end

  local path, query = headers:get(":path"):match("^([^?]*)%??(.*)$")
  if path == "/" or path == "/ui" then
    return handle:respond({ [":status"] = "302", ["location"] = "/ui/" }, "")
  end
  path = path:gsub("/$", "")
  local identity_header, certificate = certificate_of(headers, tls)
  local step = SIGNS_IN and headers:get(":method") == "GET" and SIGN_IN_STEPS[path]
  local wants_page = (step or path == "/ui") and (headers:get("accept") or ""):find("text/html")
  if wants_page then
    local refusal = step and "failed" or "no_certificate"
    handle:streamInfo():dynamicMetadata():set("arcdock.page", "refusal", refusal)
  end
  if step and path == "/ui/sign-out" then
    handle:streamInfo():dynamicMetadata():set("arcdock.sign-out", "asked", true)
  end
  if step then return keep_for_sign_in(headers, step) end

  local is_head = headers:get(":method") == "HEAD"
  local route, allow = find_route(is_head and "GET" or headers:get(":method"), path)
  if not route then
    if allow == "" then return refuse(handle, "404", "There is no such route.") end
    return refuse(handle, "405", "This route does not take that method.", allow)
  end
  local form = route.form and printable(query)
  query = own_query(route, query)
  if not is_utf8(path .. query) then return refuse(handle, "422", "The URL is not valid UTF-8") end
  if (headers:get("content-type") or ""):lower():match("^application/grpc") then
    headers:replace("content-type", "application/octet-stream") -- Or it would not be transcoded.
  end

  local length, encoding = headers:get("content-length"), headers:get("content-encoding")
  if SIGNS_IN and not certificate and not route.open then
    -- A browser's own visit gets the notice that saves the address after #, and starts from there.
    local is_visit = wants_page and headers:get("sec-fetch-dest") == "document"
    keep_for_sign_in(headers, path == "/ui" and not is_visit and "start" or "optional")
  else
    keep_passed(headers)
  end
  headers:replace(":path", path .. query)
  -- Services order the uploads of an ARC by this, however long each takes to reach them.
  headers:add("x-arcdock-received", handle:timestampString(EnvoyTimestampResolution.MICROSECOND))
  if form then headers:add("x-arcdock-query", form) end
  if is_head then -- The service answers it as a GET, and leaves the body out.
    headers:replace(":method", "GET")
    headers:add("x-arcdock-head", "1")
    handle:streamInfo():dynamicMetadata():set("arcdock.head", "head", true)
  end
  if length then headers:add("x-arcdock-length", length) end
  if encoding then headers:add("x-arcdock-encoding", printable(encoding)) end
  if certificate then headers:add(identity_header, certificate) end
  show_own_certificate(headers)
  if route.health then handle:streamInfo():dynamicMetadata():set("arcdock", "health", true) end
end

local function answers_head(handle)
  return handle:streamInfo():dynamicMetadata():get("arcdock.head")
end

local function replace_body(handle, status, body, content_type)
  local headers = handle:headers()
  headers:replace(":status", status)
  headers:replace("content-type", content_type or "application/json")
  headers:replace("content-length", tostring(#body))
  local held = handle:body(true)
  -- A call that was cancelled after its headers has no body that could be replaced.
  if not held then return handle:headers():replace("content-length", "0") end
  held:setBytes(answers_head(handle) and "" or body)
  if answers_head(handle) then handle:headers():remove("content-length") end -- setBytes made it 0.
end

local function show_notice(handle, status, name)
  handle:headers():replace("content-security-policy", NOTICE_POLICY)
  handle:headers():replace("cache-control", "no-store")
  replace_body(handle, status, NOTICES[name], "text/html; charset=utf-8")
end

function envoy_on_response(handle)
  local headers = handle:headers()
  local status, code = headers:get("x-arcdock-status"), headers:get("grpc-status")
  for _, name in ipairs({ "x-arcdock-status", "grpc-status", "grpc-message", "grpc-accept-encoding" }) do
    headers:remove(name)
  end
  -- A service sends no body for HEAD, so the length would be 0 and not that of a GET.
  if answers_head(handle) then headers:remove("content-length") end
  local notice = SIGNS_IN and headers:get("x-arcdock-notice")
  if notice then headers:remove("x-arcdock-notice") end
  if notice or (status or headers:get(":status")) == "401" then
    local page = handle:streamInfo():dynamicMetadata():get("arcdock.page")
    if page then return show_notice(handle, status or headers:get(":status"), notice or page.refusal) end
    if notice then return end
  end
  if SIGNS_IN and handle:streamInfo():dynamicMetadata():get("arcdock.sign-out") then
    -- The oauth2 filter would lead to the page, where the provider signs the person in again.
    headers:replace("location", "/ui/signed-out")
  end
  if (code and code ~= "0") or headers:get(":status") >= "500" then
    -- The services answer even their errors with a body, so this call never reached one, or
    -- lost it, perhaps after its status.
    local health = handle:streamInfo():dynamicMetadata():get("arcdock")
    headers:remove("etag")
    headers:replace("retry-after", "2")
    replace_body(handle, "503", health and '{"status":"error","services":{"harvest":false}}'
      or '{"detail":"' .. UNREACHABLE .. '"}')
  elseif status then
    headers:replace(":status", status)
    if status == "204" or status == "304" then headers:remove("content-type") end
  end
end
