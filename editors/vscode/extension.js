// Starts `proofhive lsp` for Lean files. The server does all the rest.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function restart() {
  await deactivate();
  const settings = workspace.getConfiguration("proofhive");
  const args = settings.get("proveOnSave") ? ["lsp", "--on-save"] : ["lsp"];
  const documentSelector = [{ scheme: "file", language: "lean4" }];
  client = new LanguageClient("proofhive", { command: settings.get("command"), args }, { documentSelector });
  await client.start();
}

function activate(context) {
  const onChange = (change) => change.affectsConfiguration("proofhive") && restart();
  context.subscriptions.push(workspace.onDidChangeConfiguration(onChange));
  return restart();
}

function deactivate() {
  return client?.isRunning() ? client.stop() : undefined;
}

module.exports = { activate, deactivate };
