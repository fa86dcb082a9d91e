-- One page of summaries, in key order.
--
-- KEYS    meta, index, summaries
-- ARGV    the range's two ends, as ZRANGEBYLEX takes them; the most rows
-- Result  the summaries, or nil while the pods of a new epoch are still being written back

local epochs = redis.call('HMGET', KEYS[1], 'epoch', 'restoredEpoch')
if not epochs[1] or epochs[1] ~= epochs[2] then return nil end

local keys = redis.call('ZRANGEBYLEX', KEYS[2], ARGV[1], ARGV[2], 'LIMIT', 0, ARGV[3])
if #keys == 0 then return {} end
return redis.call('HMGET', KEYS[3], unpack(keys))
