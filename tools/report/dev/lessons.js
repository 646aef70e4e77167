// The lessons in docs/lessons, read as a student would: the command, the question, and the
// answer's bold figures.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const DOCS = fileURLToPath(new URL('../../../docs', import.meta.url));

export function readLessons() {
  const files = readdirSync(join(DOCS, 'lessons')).filter((file) => file !== 'README.md');
  return files.map((file) => {
    const text = readFileSync(join(DOCS, 'lessons', file), 'utf8');
    const command = text.split('```sh\ngoodputsim ')[1].split(' --report')[0];
    return {
      name: basename(file, '.md'),
      command: command.replace(/\\\n +/g, ''),
      question: text
        .split(/^## \w+$/m)[1]
        .trim()
        .replace(/\s+/g, ' '),
      figures: [...text.matchAll(/\*\*(.+?)\*\*/g)].map((match) => match[1]),
    };
  });
}
