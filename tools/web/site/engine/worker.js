// The thread in which the program runs, so that the page stays alive and can end it.
import { runProgram } from './program.js';

const PROGRESS_PERIOD_MS = 100;

addEventListener('message', async ({ data: { compiled, request } }) => {
  let nextMs = 0;
  const outcome = await runProgram(compiled, request, (activity, fraction) => {
    if (performance.now() < nextMs) return;
    nextMs = performance.now() + PROGRESS_PERIOD_MS;
    postMessage({ activity, fraction });
  });
  postMessage({ outcome });
});
