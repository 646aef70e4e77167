// Writes dev/schema.d.ts: the types of the pages' data, from the .proto files, as ToJson writes it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import protobuf from 'protobufjs';

const here = fileURLToPath(new URL('.', import.meta.url));

/** Any message may be unset. Pages count on the others, and must check for these. */
const MAY_BE_UNSET = [
  'Result.budget',
  'Result.mean_step',
  'Result.power',
  'PlanResult.budget',
  'CostResult.checkpoints',
  'RunPageData.power_swing',
  'Result.model',
  'Result.run',
  'Result.cost',
  'StepResult.fleet_law',
  'StepResult.critical_path_s',
  'StepResult.error_band',
  'ServicePageData.limits',
  'ServingResult.transfers',
  'ServingResult.failures',
  'ServingResult.availability',
  'ServingResult.autoscale',
  'ServingResult.closed_form',
  'ServingResult.error_band',
  'FleetResult.sensitivity',
  'FleetResult.erlang',
  'FleetResult.spares',
  'FleetResult.contention',
  'FleetResult.failure_trace',
  'FleetResult_Job.serving',
  'RunResult.deadline',
  'RunResult.trace',
  'SweepResult_Row.summary',
  'PlanResult.given',
  'PlanResult_Size.summary',
  'CompareResult_Design.layout',
];

/** @param {protobuf.ReflectionObject} type */
function nameOf(type) {
  return type.fullName.replace('.goodputsim.schema.', '').replaceAll('.', '_');
}

/** @param {protobuf.Field} field */
function typeOf(field) {
  const { resolvedType: type } = field;
  if (field.map || type?.fullName.startsWith('.google')) return 'unknown';
  if (type) return type instanceof protobuf.Enum ? 'string' : nameOf(type);
  if (field.type === 'bool') return 'boolean';
  if (field.type === 'string') return 'string';
  const unit = field.options?.['(key).unit'];
  return unit && unit !== 'COUNT' ? '(string | number)' : 'number';
}

/**
 * @param {protobuf.ReflectionObject} type
 * @returns {string[]}
 */
function declare(type) {
  if (!(type instanceof protobuf.Type)) return [];
  const fields = type.fieldsArray.map((field) => {
    const isKey = Object.keys(field.options ?? {}).some((option) => option.startsWith('(key)'));
    const optional =
      isKey || field.partOf || MAY_BE_UNSET.includes(`${nameOf(type)}.${field.name}`);
    return `${field.name}${optional ? '?' : ''}: ${typeOf(field)}${field.repeated ? '[]' : ''};`;
  });
  return [
    `interface ${nameOf(type)} { ${fields.join(' ')} }`,
    ...type.nestedArray.flatMap(declare),
  ];
}

const root = new protobuf.Root();
root.resolvePath = (/** @type {string} */ _, /** @type {string} */ path) =>
  join(here, path.startsWith('google/') ? '../node_modules/protobufjs' : '../../..', path);
root.loadSync(
  [
    'tools/report/pages.proto',
    'tools/report/service_plan_page.proto',
    'scenarios/schema/validation.proto',
  ],
  {
    keepCase: true,
  },
);
root.resolveAll();
const schema = /** @type {protobuf.Namespace} */ (root.lookup('goodputsim.schema'));
const lines = schema.nestedArray.flatMap(declare);
writeFileSync(join(here, 'schema.d.ts'), `declare namespace Schema {\n${lines.join('\n')}\n}\n`);
