/** Numbers from 0 up to 1. */
export type Random = () => number;

const GOLDEN = 0x9e3779b9;

/** One of a seed's many independent sequences, so that no container's luck depends on another's. */
export function seededRandom(seed: number, sequence: number): Random {
  let state = scramble(scramble(seed) + sequence);
  return () => {
    state = (state + GOLDEN) | 0;
    return scramble(state) / 2 ** 32;
  };
}

/** MurmurHash3's finaliser. */
function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}
