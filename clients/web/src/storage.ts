const PREFIX = "prefbandit:";

/**
 * Values that outlive a reload. They go to `localStorage`, which other tabs and later visits
 * share. Where a browser blocks it or it is full, they go to this tab's history entry.
 */
export const storage = {
  get<T>(key: string): T | undefined {
    let text: string | null | undefined = history.state?.[PREFIX + key];
    try {
      text ??= localStorage.getItem(PREFIX + key);
    } catch {
      // Blocked, so the history entry is all there is.
    }
    return text ? JSON.parse(text) : undefined;
  },

  /** Stores a value that JSON can hold. `undefined` removes it. */
  set(key: string, value: unknown): void {
    const name = PREFIX + key;
    const text = value === undefined ? undefined : JSON.stringify(value);
    let leftOver: string | undefined;
    try {
      if (text === undefined) localStorage.removeItem(name);
      else localStorage.setItem(name, text);
    } catch {
      leftOver = text;
    }
    if (history.state?.[name] !== leftOver) {
      history.replaceState({ ...history.state, [name]: leftOver }, "");
    }
  },
};
