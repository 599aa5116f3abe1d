-- Debugs the open file with nvim-dap, as it is set up by default, and continues at each stop.
-- Prints, as JSON, the cursor's line and the local `sample` at each stop that Neovim showed.
--
-- nvim --headless --clean -l neovim_session.lua NVIM_DAP CONFIGURATION PROGRAM LINE [PORT]

local plugin, configuration, program, line, port = unpack(arg)
vim.opt.runtimepath:append(plugin)
dofile(configuration)
local dap = require("dap")

local stops, finished = {}, false

-- nvim-dap asks for variables only at a stop that it shows the user.
dap.listeners.after.variables.test = function(_, _, response)
  for _, variable in ipairs(response.variables) do
    if variable.name == "sample" then
      table.insert(stops, { line = vim.fn.line("."), sample = variable.value })
      vim.api.nvim_win_set_cursor(0, { 1, 0 })
      vim.schedule(dap.continue)
    end
  end
end
dap.listeners.after.event_terminated.test = function()
  finished = true
end

-- The user's answers to the two prompts.
vim.ui.select = function(items, _, choose)
  local name = port and "dapdbg: Attach to port" or "dapdbg: Current file"
  choose(vim.iter(items):find(function(item)
    return item.name == name
  end))
end
vim.fn.input = function()
  return port
end

vim.cmd.edit(vim.fn.fnameescape(program))
vim.bo.filetype = "python"
vim.api.nvim_win_set_cursor(0, { tonumber(line), 0 })
dap.toggle_breakpoint()
vim.api.nvim_win_set_cursor(0, { 1, 0 })
dap.continue()

vim.wait(120000, function()
  return finished
end)
io.stdout:write(vim.json.encode({ stops = stops, finished = finished }))
