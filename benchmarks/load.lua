-- Sends the requests listed in a file in turn, and checks every reply.
-- A line is: method, path, host, token and body, separated by tabs.
local requests, turn, threads = {}, 0, {}
good, bad = 0, 0

function setup(thread) table.insert(threads, thread) end

function init(args)
  marker = args[2]
  for line in io.lines(args[1]) do
    local method, path, host, token, body = line:match("(.-)\t(.-)\t(.-)\t(.-)\t(.*)")
    local headers = { Host = host }
    if body ~= "" then
      headers["Content-Type"] = "application/json"
      headers["Accept"] = "application/json, text/event-stream"
      headers["MCP-Protocol-Version"] = "2025-11-25"
      headers["Mcp-Session-Id"] = "benchmark"
      headers["Authorization"] = "Bearer " .. token
    end
    table.insert(requests, wrk.format(method, path, headers, body ~= "" and body or nil))
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function response(status, _, body)
  if status == 200 and body:find(marker, 1, true) and not body:find('"isError":true', 1, true) then
    good = good + 1
  else
    bad = bad + 1
  end
end

function done(summary)
  local errors = summary.errors
  local lost = errors.connect + errors.read + errors.write + errors.timeout
  print(("checked %d %d"):format(threads[1]:get("good"), threads[1]:get("bad") + lost))
end
