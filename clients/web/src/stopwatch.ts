/** Times one answer, from the frame that shows the question to the input that answers it. */
export class Stopwatch {
  #onset: number;
  #interrupted = document.hidden;
  readonly #listening = new AbortController();

  private constructor(onset: number) {
    this.#onset = onset;
    document.addEventListener("visibilitychange", () => this.interrupt(), {
      signal: this.#listening.signal,
    });
  }

  /**
   * Decodes the images in `question`, which the caller keeps hidden, calls `reveal` at the start
   * of a frame, and starts the clock when that frame is on the screen. Rejects, with nothing
   * revealed, if an image is broken.
   */
  static async start(question: Element, reveal: () => void): Promise<Stopwatch> {
    await Promise.all([...question.querySelectorAll("img")].map((image) => image.decode()));
    await new Promise(requestAnimationFrame);
    reveal();
    const stopwatch = new Stopwatch(performance.now());
    // What one frame draws reaches the screen as the next begins.
    requestAnimationFrame((frame) => (stopwatch.#onset = frame));
    return stopwatch;
  }

  /** Makes `stop` give no time. Hiding the tab does the same. */
  interrupt(): void {
    this.#interrupted = true;
  }

  /**
   * The seconds up to the event's own timestamp, however late its handler runs. Undefined after
   * an interruption, since the person was then doing something else.
   */
  stop(event: Pick<Event, "timeStamp">): number | undefined {
    this.#listening.abort();
    return this.#interrupted ? undefined : Math.max(0, event.timeStamp - this.#onset) / 1000;
  }
}
