-- Trims a stream by age. Its ids hold no time, so each call leaves a mark of where the head is now.
--
-- KEYS    the stream, its marks
-- ARGV    the greatest age in ms
-- Result  nothing

local stream, marks = unpack(KEYS)
local now = redis.call('TIME')[1] * 1000

local cutoff = now - tonumber(ARGV[1])
local mark = redis.call('ZREVRANGEBYSCORE', marks, cutoff, '-inf', 'LIMIT', 0, 1)[1]
if mark then
  local epoch, number = string.match(mark, '^(%d+)-(%d+)$')
  redis.call('XTRIM', stream, 'MINID', string.format('%s-%d', epoch, number + 1))
end
redis.call('ZREMRANGEBYSCORE', marks, '-inf', cutoff)

-- It comes last, because a full Redis refuses a script that begins by adding something.
local newest = redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1]
if newest then redis.call('ZADD', marks, 'NX', now, newest[1]) end
