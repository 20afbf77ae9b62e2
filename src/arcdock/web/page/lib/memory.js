// What a view keeps between its refreshes.

/** A map that is emptied when the address changes, since an ARC in it may be erased meanwhile. */
export function viewMemory() {
  const memory = new Map();
  addEventListener("hashchange", () => memory.clear());
  return memory;
}
