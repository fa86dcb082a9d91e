-- A member leaves. The next beat of anyone frees its leases, and the message brings that forward.
--
-- KEYS    meta, members, profiles, departed, the member's writer hash
-- ARGV    the member's id; the channel that tells of a reshuffle
-- Result  nothing

local meta, members, profiles, departed, writer = unpack(KEYS)
if redis.call('ZREM', members, ARGV[1]) == 0 then return end

redis.call('HDEL', profiles, ARGV[1])
redis.call('DEL', writer)
redis.call('ZADD', departed, redis.call('TIME')[1] * 1000, ARGV[1])
redis.call('HINCRBY', meta, 'version', 1)
redis.call('PUBLISH', ARGV[2], ARGV[1])
