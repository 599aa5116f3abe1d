-- At nvim-dap's first stop, restarts the session. At the next, asks for a Restart Frame that is
-- not on offer and for one that fails, and steps. Prints the line of each stop that Neovim showed.
--
-- nvim --headless --clean -l neovim_restart.lua NVIM_DAP CONFIGURATION PROGRAM LINE

local plugin, configuration, program, line = unpack(arg)
vim.opt.runtimepath:append(plugin)
dofile(configuration)
local dap = require("dap")

vim.ui.select = function(items, _, choose)
  choose(vim.iter(items):find(function(item)
    return item.name == "dapdbg: Current file"
  end))
end

local lines = {}
dap.listeners.after.scopes.test = function(session)
  table.insert(lines, session.current_frame.line)
end

local function stop_after(action)
  local count = #lines
  action()
  assert(
    vim.wait(60000, function()
      return #lines > count
    end),
    "no stop after " .. vim.inspect(lines)
  )
end

vim.cmd.edit(vim.fn.fnameescape(program))
vim.bo.filetype = "python"
vim.api.nvim_win_set_cursor(0, { tonumber(line), 0 })
dap.toggle_breakpoint()

stop_after(dap.continue)
stop_after(dap.restart)
dap.restart_frame()
stop_after(dap.step_over)
dap.session().current_frame.canRestart = true
stop_after(dap.restart_frame)
stop_after(dap.step_over)
io.stdout:write(vim.json.encode(lines))
