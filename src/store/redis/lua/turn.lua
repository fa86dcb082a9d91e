-- Keeps a process among those that have a target list, or takes it out, and says whose turn it is.
--
-- KEYS    the list's hash: from each process to "RANK EXPIRY", and the fields :holder and :term
-- ARGV    the process; its rank, "" to take the highest, or "leave"; its time to live in ms
-- Result  its rank; the holder of the turn, "" if nobody is left; the term

local list = KEYS[1]
local member, rank, ttl = ARGV[1], ARGV[2], tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

redis.call('HDEL', list, member)
local holder, highest = '', 0
local fields = redis.call('HGETALL', list)
for i = 1, #fields, 2 do
  local other, otherRank, expiry = fields[i], string.match(fields[i + 1], '^(%d+) (%d+)$')
  if otherRank and tonumber(expiry) < now then
    redis.call('HDEL', list, other)
  elseif otherRank then
    otherRank = tonumber(otherRank)
    if otherRank > highest or (otherRank == highest and other > holder) then
      holder, highest = other, otherRank
    end
  end
end

if rank ~= 'leave' then
  -- Taken from the clock, a rank is above any that Redis has lost.
  rank = tonumber(rank) or math.max(now, highest + 1)
  if rank > highest or (rank == highest and member > holder) then holder = member end
  rank = string.format('%d', rank)
  redis.call('HSET', list, member, string.format('%s %d', rank, now + ttl))
end

if redis.call('HGET', list, ':holder') ~= holder then
  redis.call('HSET', list, ':holder', holder, ':term', time[1] .. '.' .. time[2])
end
redis.call('PEXPIRE', list, ttl)
return { rank, holder, redis.call('HGET', list, ':term') }
