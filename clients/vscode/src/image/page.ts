/**
 * The viewer's page. Nothing from the debugged program is ever part of it: that arrives later, by
 * message. The policy allows the extension's own script and style sheet, and nothing else.
 */
export function page(script: string, style: string, nonce: string): string {
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src 'nonce-${nonce}'`,
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" nonce="${nonce}" href="${style}">
    <title>Image</title>
  </head>
  <body>
    <h1 id="expression"></h1>
    <p id="error" role="alert"></p>
    <main id="image" hidden>
      <p id="summary"></p>
      <p class="controls">
        <label>Axes <select id="layout"></select></label>
        <label><input id="stretch" type="checkbox"> Stretch contrast</label>
        <span id="nan" class="key"></span>
        <span id="inf" class="key"></span>
      </p>
      <p id="note"></p>
      <div id="tiles"></div>
      <p id="pixel"></p>
      <div id="histogram" role="img" aria-label="Histogram of the values"></div>
      <p class="axis"><span id="low"></span><span id="high"></span></p>
    </main>
    <script nonce="${nonce}" src="${script}"></script>
  </body>
</html>`;
}
