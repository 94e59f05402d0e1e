/** Requests that are under way. Their work must not reject. */
export class InFlight {
  size = 0;
  private waiting: { readonly most: number; readonly resume: () => void }[] = [];

  add(work: Promise<unknown>): void {
    this.size++;
    void work.then(() => {
      this.size--;
      const waiting = this.waiting;
      this.waiting = waiting.filter(({ most }) => this.size > most);
      for (const { most, resume } of waiting) if (this.size <= most) resume();
    });
  }

  /** Resolves once no more than `most` are left. */
  async downTo(most: number): Promise<void> {
    if (this.size > most) await new Promise<void>((resume) => this.waiting.push({ most, resume }));
  }
}
