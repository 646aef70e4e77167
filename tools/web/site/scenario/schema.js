// Looks keys up in the JSON Schema that `goodputsim schema --extended` prints.

/**
 * @typedef {(string | number)[]} Path
 * @typedef {object} Form
 * @property {Form[]} [anyOf]
 * @property {string[]} [enum]
 * @property {string} [type]
 * @property {string} [$ref]
 * @property {Record<string, Key>} [properties]
 * @typedef {Form & {description?: string, default?: unknown, 'x-shorthand'?: string, 'x-alternatives'?: string[]}} Key
 */

/**
 * A key as the loader takes it: in any letter case, and with "-" or a space for "_".
 * @param {unknown} name
 */
export function normalName(name) {
  return String(name).trim().toLowerCase().replace(/[- ]/g, '_');
}

export class Keys {
  #root;

  /** @param {Form & {definitions: Record<string, Form>}} root */
  constructor(root) {
    this.#root = root;
  }

  /**
   * The keys of the section at `path`. An index changes nothing, since the items of a list are
   * sections of its own kind.
   * @param {Path} path
   * @returns {Map<string, Key>}
   */
  within(path) {
    const reference = this.at(path)?.anyOf?.find((form) => form.$ref)?.$ref ?? '';
    const section =
      path.length === 0 ? this.#root : this.#root.definitions[reference.replace(/.*\//, '')];
    return new Map(Object.entries(section?.properties ?? {}).filter(([name]) => name[0] !== '$'));
  }

  /**
   * @param {Path} path
   * @returns {Key | undefined}
   */
  at(path) {
    const names = path.filter((step) => typeof step === 'string');
    const last = names.pop();
    return last === undefined ? undefined : this.within(names).get(normalName(last));
  }

  /**
   * The choices and presets of a key.
   * @param {Path} path
   */
  words(path) {
    const forms = this.at(path)?.anyOf ?? [];
    return forms.flatMap((form) =>
      form.type === 'boolean' ? ['true', 'false'] : (form.enum ?? []),
    );
  }

  /**
   * The key that a bare value at `path` stands for: `fabric: torus` is `{kind: torus}`, and
   * `checkpoint: async` is `{extends: async}`.
   * @param {Path} path
   * @param {unknown} value
   */
  keyOfBare(path, value) {
    const presets = this.words([...path, 'extends']).map(normalName);
    const shorthand = this.at(path)?.['x-shorthand'];
    return shorthand && !presets.includes(normalName(value)) ? shorthand : 'extends';
  }
}
