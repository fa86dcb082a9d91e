/** No name of ours is longer, and the cost of a comparison grows with the square of this. */
const MAX_CHARACTERS = 64;

/** The known name that was most likely meant. Case, "-" and "_" make no difference. */
export function likelyMeant<T extends string>(written: string, known: readonly T[]): T | undefined {
  if (written.length > MAX_CHARACTERS) return undefined;
  const letters = lettersOf(written);
  let best: T | undefined;
  let fewestEdits = letters.length < 8 ? 2 : 3;
  for (const name of known) {
    const edits = editsBetween(letters, lettersOf(name));
    if (edits < fewestEdits) [best, fewestEdits] = [name, edits];
  }
  return best;
}

function lettersOf(name: string): string {
  return name.toLowerCase().replace(/[-_\s]/g, "");
}

/** Letters added, dropped, changed, or swapped with their neighbour. */
function editsBetween(left: string, right: string): number {
  let twoBack: number[] = [];
  let previous = Array.from({ length: right.length + 1 }, (_, j) => j);
  for (let i = 1; i <= left.length; i++) {
    const row = [i];
    for (let j = 1; j <= right.length; j++) {
      const isSwap = left[i - 1] === right[j - 2] && left[i - 2] === right[j - 1];
      row[j] = Math.min(
        (previous[j] ?? Infinity) + 1,
        (row[j - 1] ?? Infinity) + 1,
        (previous[j - 1] ?? Infinity) + (left[i - 1] === right[j - 1] ? 0 : 1),
        isSwap ? (twoBack[j - 2] ?? Infinity) + 1 : Infinity,
      );
    }
    [twoBack, previous] = [previous, row];
  }
  return previous[right.length] ?? 0;
}
