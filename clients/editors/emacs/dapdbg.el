;;; dapdbg.el --- dapdbg for dape  -*- lexical-binding: t -*-

;;; Commentary:

;; Load this file from your init file.  Then `M-x dape' offers `dapdbg', which debugs the
;; current buffer's file, and `dapdbg-attach', which joins a job on a port.  dapdbg must be
;; installed in the interpreter that `command' names.

;;; Code:

(defvar dape-configs)

(with-eval-after-load 'dape
  (add-to-list 'dape-configs
               '(dapdbg-attach
                 modes (python-mode python-ts-mode)
                 host "127.0.0.1"
                 port 5678
                 :type "dapdbg"
                 :request "attach"))
  (add-to-list 'dape-configs
               '(dapdbg
                 modes (python-mode python-ts-mode)
                 ensure dape-ensure-command
                 command "python3"
                 command-args ("-m" "dapdbg" "--stdio")
                 :type "dapdbg"
                 :request "launch"
                 :cwd dape-cwd
                 :program dape-buffer-default)))

(provide 'dapdbg)

;;; dapdbg.el ends here
