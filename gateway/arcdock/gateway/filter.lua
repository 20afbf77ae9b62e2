-- Runs around the transcoder. ROUTES is put in front of this file, from the protos.

-- A client's other headers could pose as an identity or steer gRPC.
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

-- A page from elsewhere must not use a browser's certificate, nor reach a stack that has none
-- by pointing its own name at loopback.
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

-- gRPC metadata is printable ASCII.
local function printable(text)
  return (text:gsub("[^ -~]", function(char) return ("%%%02X"):format(char:byte()) end))
end

-- Protobuf's strings must be UTF-8.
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

function envoy_on_request(handle)
  local headers = handle:headers()
  local tls = handle:streamInfo():downstreamSslConnection()
  if is_foreign(headers, tls) then
    return refuse(handle, "403", "Requests from other web origins are refused.")
  end

  local path, query = headers:get(":path"):match("^([^?]*)%??(.*)$")
  if path == "/" or path == "/ui" then
    return handle:respond({ [":status"] = "302", ["location"] = "/ui/" }, "")
  end
  path = path:gsub("/$", "")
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
  keep_passed(headers)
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
  if tls and tls:peerCertificateValidated() then
    headers:add("x-arcdock-certificate", tls:urlEncodedPemEncodedPeerCertificate())
  end
  if route.health then handle:streamInfo():dynamicMetadata():set("arcdock", "health", true) end
end

local function answers_head(handle)
  return handle:streamInfo():dynamicMetadata():get("arcdock.head")
end

local function replace_body(handle, status, body)
  local headers = handle:headers()
  headers:replace(":status", status)
  headers:replace("content-type", "application/json")
  headers:replace("content-length", tostring(#body))
  handle:body(true):setBytes(answers_head(handle) and "" or body)
end

function envoy_on_response(handle)
  local headers = handle:headers()
  local status, code = headers:get("x-arcdock-status"), headers:get("grpc-status")
  for _, name in ipairs({ "x-arcdock-status", "grpc-status", "grpc-message", "grpc-accept-encoding" }) do
    headers:remove(name)
  end
  if answers_head(handle) then headers:remove("content-length") end -- It is 0, not that of a GET.
  if status then
    headers:replace(":status", status)
    if status == "204" or status == "304" then headers:remove("content-type") end
  elseif (code and code ~= "0") or headers:get(":status") >= "500" then
    -- The services answer even their errors with a body, so this call never reached one, or
    -- lost it.
    local health = handle:streamInfo():dynamicMetadata():get("arcdock")
    headers:replace("retry-after", "2")
    replace_body(handle, "503", health and '{"status":"error","services":{"harvest":false}}'
      or '{"detail":"A service cannot be reached. Try again shortly."}')
  end
end
