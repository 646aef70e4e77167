// Emscripten's loader for the program, as simulator.mk links it.
declare module 'goodputsim' {
  interface Settings {
    instantiateWasm(imports: WebAssembly.Imports, take: (made: WebAssembly.Instance) => void): void;
    stdin(): null;
    print(line: string): void;
    printErr(line: string): void;
    onProgress(activity: string, fraction: number): void;
  }
  interface Program {
    callMain: (words: string[]) => number;
    FS: {
      mkdir(path: string): void;
      chdir(path: string): void;
      writeFile(path: string, bytes: Uint8Array): void;
      readFile(path: string): Uint8Array;
      analyzePath(path: string): { exists: boolean };
    };
  }
  export default function createProgram(settings: Settings): Promise<Program>;
}
