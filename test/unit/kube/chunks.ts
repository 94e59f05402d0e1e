/** The bytes in pieces of these sizes, over and over. */
export function* inChunks(bytes: Buffer, sizes: readonly number[] = [65_536]): Generator<Buffer> {
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const size = sizes[turn % sizes.length] ?? 1;
    yield bytes.subarray(at, at + size);
    at += size;
  }
}
