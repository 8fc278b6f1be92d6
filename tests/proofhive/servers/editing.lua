-- A user's session in Neovim. test_lsp.py judges the story that it writes.
local story = {}

local function wait(what, condition)
  assert(vim.wait(90000, condition, 5), what .. " never happened")
end

local function line(number)
  return vim.api.nvim_buf_get_lines(0, number - 1, number, true)[1]
end

local function open(name, flags)
  vim.cmd.edit(name)
  local id = vim.lsp.start({ name = name, cmd = vim.list_extend({ vim.env.PROGRAM, "lsp" }, flags) })
  local client = vim.lsp.get_client_by_id(id)
  wait("the start", function() return client.initialized end)
  return client
end

local function act(number, word, kind)
  vim.api.nvim_win_set_cursor(0, { number, line(number):find(word, 1, true) - 1 })
  vim.lsp.buf.code_action({ apply = true, context = { only = { kind or "quickfix" } } })
end

local function offered(client, number)
  vim.api.nvim_win_set_cursor(0, { number, 0 })
  local params = vim.lsp.util.make_range_params(0, client.offset_encoding)
  params.context = { diagnostics = {}, triggerKind = 1 }
  return client:request_sync("textDocument/codeAction", params, 120000).result
end

local function diagnostics()
  return vim.tbl_map(function(each) return { each.lnum + 1, each.message } end, vim.diagnostic.get(0))
end

local progress = {}
vim.api.nvim_create_autocmd("LspProgress", {
  callback = function(event) progress[event.data.params.value.kind] = event.data.params.token end,
})

-- Neovim would rather count in UTF-8, but most editors count in UTF-16.
local capabilities = vim.lsp.protocol.make_client_capabilities
vim.lsp.protocol.make_client_capabilities = function()
  local all = capabilities()
  all.general.positionEncodings = { "utf-16" }
  return all
end

local client = open("A.lean", {})
story.encoding = client.offset_encoding
vim.api.nvim_buf_set_lines(0, 0, 0, true, { "-- not saved" })
act(2, "sorry⟩")
wait("the proof", function() return not line(2):find("sorry⟩") end)
story.proved = line(2)

story.on_a_healthy_proof = offered(client, 3)
act(5, "exact")
wait("the repair", function() return not line(5):find("commute") end)
story.repaired = line(5)

act(6, "sorry")
wait("the counterexample", function() return #diagnostics() > 0 end)
story.false_goal = diagnostics()

local hold = [[#eval (do IO.FS.writeFile "reading" ""; while !(← System.FilePath.pathExists "go") do IO.sleep 10 : IO Unit)]]
vim.api.nvim_buf_set_lines(0, 6, 7, true, { hold })
act(8, "sorry")
wait("the progress", function() return vim.uv.fs_stat("reading") end)
vim.api.nvim_buf_set_lines(0, 0, 1, true, { "-- one", "-- two" })
io.open("go", "w"):close()
wait("the moved proof", function() return not line(9):find("sorry") end)
story.moved = line(9)

open("Long.lean", {})
act(2, "have", "refactor")
wait("the shorter proof", function() return not line(2):find("have") end)
story.shortened = vim.api.nvim_buf_get_lines(0, 0, -1, true)

client = open("Endless.lean", {})
progress = {}
act(4, "sorry")
wait("the endless work", function() return progress.begin and vim.uv.fs_stat("pid") end)
local token = progress.begin
client:notify("window/workDoneProgress/cancel", { token = token })
wait("the cancelling", function() return progress["end"] == token end)

client = open("Saved.lean", { "--on-save" })
vim.cmd.write()
wait("the background work", function() return #diagnostics() == 2 end)
story.waiting = diagnostics()
story.has_edit = offered(client, 1)[1].edit ~= nil
act(1, "sorry")
wait("the waiting proof", function() return not line(1):find("sorry") and #diagnostics() == 0 end)

vim.fn.writefile({ vim.json.encode(story) }, "story.json")
