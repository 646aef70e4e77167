// The functions that the program takes from JavaScript. Emscripten's linker reads this file.
addToLibrary({
  ReportProgressToPage__deps: ['$UTF8ToString'],
  /** @type {(activity: number, length: number, fraction: number) => void} */
  ReportProgressToPage: (activity, length, fraction) =>
    Module.onProgress(UTF8ToString(activity, length), fraction),
  // A tab starts no processes, as `sweep --slurm` would. 52 is ENOSYS.
  posix_spawnp: () => 52,
});
