-- Stores the storm guard's memory, if the caller still holds the lease that makes it the guard.
--
-- KEYS    leases, the guard's memory
-- ARGV    the lease's number; the lease ("HOLDER TOKEN"); the memory, as JSON
-- Result  1 if it was stored, 0 if the lease is no longer the caller's

if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
redis.call('SET', KEYS[2], ARGV[3])
return 1
