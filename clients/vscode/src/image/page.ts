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
    <p id="stale" role="status"></p>
    <main id="image" hidden>
      <p id="summary"></p>
      <p class="controls">
        <label>Axes <select id="layout"></select></label>
        <label><input id="stretch" type="checkbox"> Stretch contrast</label>
        <span>
          <button id="zoom-out" aria-label="Zoom out">−</button>
          <button id="zoom-fit">Fit</button>
          <button id="zoom-in" aria-label="Zoom in">+</button>
        </span>
        <span id="paging">
          <button id="previous" aria-label="Previous page">‹</button>
          <span id="page"></span>
          <button id="next" aria-label="Next page">›</button>
        </span>
        <span id="nan" class="key"></span>
        <span id="inf" class="key"></span>
        <button id="find"></button>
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
