-- Writes records and moves the position on, unless another node has moved it first. See shared_records.h.
--
-- KEYS: the records, the entry that leads on from the old position, then counters to mark as reset.
-- ARGV: the old and new positions, the entry, how long to keep it, the mark, then each record's name and value.
if (redis.call('HGET', KEYS[1], '#position') or '') ~= ARGV[1] then
  return 0
end
redis.call('HSET', KEYS[1], '#position', ARGV[2], unpack(ARGV, 6))
redis.call('SET', KEYS[2], ARGV[3], 'PX', ARGV[4])
for i = 3, #KEYS do
  redis.call('SET', KEYS[i], ARGV[5], 'XX', 'KEEPTTL')
end
return 1
