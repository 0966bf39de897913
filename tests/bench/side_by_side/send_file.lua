-- For wrk: sends the NUL-terminated requests of a file, round and round.
local requests = {}
local sent = 0

function init(arguments)
  local text = assert(io.open(arguments[1], "rb")):read("*a")
  local from = 1
  while from <= #text do
    local ending = text:find("\0", from, true)
    requests[#requests + 1] = text:sub(from, ending - 1)
    from = ending + 1
  end
  sent = os.time() * 7919 * 101 -- so that short runs on a long file do not all send the same part
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function done(summary)
  local errors = summary.errors
  print(("totals %d %d %d"):format(summary.requests, errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
