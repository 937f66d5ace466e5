import type { Choice } from "../../src/gen/prefbandit_api/v1/study_pb.js";

export interface Control {
  button: HTMLButtonElement;
  key: string;
  choice: Choice;
}

/**
 * Resolves with the first control that is used, and the event that began it. A click is timed
 * from its press, as a key is, but counts only on release, so that scrolling answers nothing.
 */
export function firstInput(controls: Control[]): Promise<[Choice, Event]> {
  return new Promise((resolve) => {
    const listening = new AbortController();
    const since = performance.now();
    const accept = (choice: Choice, event: Event) => {
      // An event that waited in the queue was meant for an earlier screen.
      if (event.timeStamp < since) return;
      listening.abort();
      resolve([choice, event]);
    };

    const onKey = (event: KeyboardEvent) => {
      const control = controls.find(({ key }) => key === event.key);
      if (!control || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      if (!event.repeat) accept(control.choice, event);
    };
    addEventListener("keydown", onKey, listening);

    for (const { button, choice } of controls) {
      let press: Event | undefined;
      const onClick = (event: MouseEvent) => {
        // `detail` is 2 for the second half of a double click.
        if (event.detail <= 1) accept(choice, press ?? event);
        press = undefined;
      };
      for (const type of ["pointerdown", "keydown"]) {
        button.addEventListener(type, (event) => (press = event), listening);
      }
      button.addEventListener("pointercancel", () => (press = undefined), listening);
      button.addEventListener("click", onClick, listening);
    }
  });
}
