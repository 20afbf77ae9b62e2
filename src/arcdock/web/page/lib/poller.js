// Repeats work, one run at a time, and only while the page is visible.

export class Poller {
  #timer;
  #due;

  constructor() {
    document.addEventListener("visibilitychange", () => this.#runIfVisible());
  }

  after(seconds, work) {
    this.cancel();
    this.#timer = setTimeout(() => {
      this.#due = work;
      this.#runIfVisible();
    }, seconds * 1000);
  }

  cancel() {
    clearTimeout(this.#timer);
    this.#due = null;
  }

  #runIfVisible() {
    const work = this.#due;
    if (!work || document.hidden) return;
    this.#due = null;
    work();
  }
}
