// Actions that are safe to press twice.
import { Problem, problemNotice } from './api.js';
import { put } from './dom.js';

const settleMs = 700, samePlacePx = 6;

let last = { at: -Infinity };

/** ignoreSecondPresses drops a click on a button that has only just come under a pointer that has not moved. */
export function ignoreSecondPresses() {
  const near = event => Math.hypot(event.clientX - last.x, event.clientY - last.y) < samePlacePx;
  addEventListener('pointermove', event => { if (!near(event)) last = { at: -Infinity }; });
  addEventListener('click', event => {
    const pressed = event.target.closest('button');
    if (!pressed || !event.detail) return; // a click made with the keyboard has no detail
    if (near(event) && pressed !== last.pressed && performance.now() - last.at < settleMs) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    last = { pressed, x: event.clientX, y: event.clientY, at: performance.now() };
  }, { capture: true });
}

/** attempt runs one action of a panel at a time, and shows a refusal in `notice`. */
export async function attempt(panel, notice, action, explain = problemNotice) {
  if (panel.ariaBusy) return;
  panel.ariaBusy = 'true';
  put(notice);
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    put(notice, explain(error));
  } finally {
    panel.ariaBusy = null;
    last.at = performance.now(); // the next buttons appear now, however long the node has taken
  }
}
