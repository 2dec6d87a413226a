// Validates WGSL with Tint, Chrome's compiler, which unlike naga checks that barriers are uniform.
// Usage: node tint.mjs PACKAGES FILE..., where PACKAGES is the prefix that npm's `webgpu` was installed in.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [packages, ...files] = process.argv.slice(2);
const { create } = await import(pathToFileURL(createRequire(`${packages}/`).resolve("webgpu")));
const dawn = create(["backend=null"]);
const device = await (await dawn.requestAdapter()).requestDevice({ requiredFeatures: ["subgroups"] });

async function errorsIn(wgsl) {
  // naga refuses this directive, and Tint requires it. It shares the first line, so that line numbers hold.
  const code = /subgroup/.test(wgsl) ? `enable subgroups; ${wgsl}` : wgsl;
  device.pushErrorScope("validation");
  const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
  await device.popErrorScope();
  return messages.filter((message) => message.type === "error");
}

const divergent = `@compute @workgroup_size(64)
  fn main(@builtin(local_invocation_index) thread: u32) { if thread == 0u { workgroupBarrier(); } }`;
if ((await errorsIn(divergent)).length === 0) throw new Error("Tint accepts a divergent barrier");

let accepted = 0;
for (const file of files) {
  const errors = await errorsIn(readFileSync(file, "utf8"));
  for (const error of errors) console.error(`${file}:${error.lineNum}: ${error.message}`);
  if (errors.length === 0) accepted++;
}
console.log(`Tint accepts ${accepted} of ${files.length} shaders`);
process.exit(accepted > 0 && accepted === files.length ? 0 : 1);
