// What Emscripten gives to imports.js.
declare function addToLibrary(functions: object): void;
declare function UTF8ToString(address: number, length: number): string;
declare const Module: { onProgress(activity: string, fraction: number): void };
