-- dapdbg for Neovim with nvim-dap. Copy this file to ~/.config/nvim/plugin/, or run it with
-- `dofile` from wherever you configure nvim-dap.

local dap = require("dap")

-- The active environment's interpreter. dapdbg must be installed in it.
local function python()
  local environment = vim.env.VIRTUAL_ENV or vim.env.CONDA_PREFIX
  return environment and environment .. "/bin/python" or vim.fn.exepath("python3")
end

dap.adapters.dapdbg = function(start, config)
  if config.connect then
    start({ type = "server", host = config.connect.host or "127.0.0.1", port = config.connect.port })
  else
    local interpreter = type(config.python) == "table" and config.python[1] or config.python
    start({ type = "executable", command = interpreter or python(), args = { "-m", "dapdbg", "--stdio" } })
  end
end

dap.configurations.python = vim.list_extend(dap.configurations.python or {}, {
  {
    name = "dapdbg: Current file",
    type = "dapdbg",
    request = "launch",
    program = "${file}",
    cwd = "${workspaceFolder}",
  },
  {
    name = "dapdbg: Attach to port",
    type = "dapdbg",
    request = "attach",
    connect = function()
      local port = tonumber(vim.fn.input("Port: ", "5678"))
      return port and { host = "127.0.0.1", port = port } or dap.ABORT
    end,
  },
  {
    name = "dapdbg: Attach to process",
    type = "dapdbg",
    request = "attach",
    processId = function()
      return require("dap.utils").pick_process({ filter = "python" })
    end,
  },
})
