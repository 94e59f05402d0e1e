export type Random = ReturnType<typeof seededRandom>;

/** The same choices for the same seed, on any machine. */
export function seededRandom(seed: number) {
  let counter = Math.imul(seed, 0x2c1b3c6d);
  /** In [0, 1): a counter with an odd step, scrambled by multiplying and shifting. */
  function next(): number {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }
  /** Both ends included. */
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  const pick = <T>(items: readonly T[]) => items[between(0, items.length - 1)] as T;
  const text = (length: number, alphabet = '0123456789abcdef') => {
    let made = '';
    while (made.length < length) made += alphabet[between(0, alphabet.length - 1)];
    return made;
  };
  return { next, between, pick, text, chance: (probability: number) => next() < probability };
}
