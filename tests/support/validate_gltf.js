// Prints, as JSON, the errors and warnings that Khronos's validator finds in the files given.
const fs = require("fs");
const path = require("path");
const validator = require("gltf-validator");

async function findings(file) {
  const beside = (uri) => path.join(path.dirname(file), decodeURIComponent(uri));
  const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)), {
    externalResourceFunction: async (uri) => new Uint8Array(fs.readFileSync(beside(uri))),
  });
  return report.issues.messages.filter((m) => m.severity < 2).map((m) => ({ file, ...m }));
}

Promise.all(process.argv.slice(2).map(findings)).then((all) => {
  console.log(JSON.stringify(all.flat()));
});
