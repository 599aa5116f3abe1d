/** The body of the adapter's answer to `dapdbg/image`; see docs/editors.md. */
export interface Image {
  dtype: string;
  shape: number[];
  /** How the axes were read, such as `NCHW`, and the other ways that they could be. */
  layout: string;
  layouts: string[];
  /** How many tiles the value holds, and which of them `pixels` does: a page at most. */
  total: number;
  first: number;
  count: number;
  pageSize: number;
  /** A tile's size in `pixels`, which keeps every `step`th row and column. */
  height: number;
  width: number;
  channels: number;
  step: number;
  /** Over the finite values of all tiles, on this page or not. Null if there are none. */
  minimum: number | null;
  maximum: number | null;
  nan: number;
  inf: number;
  /** The first tiles that hold a NaN or an infinity. */
  flagged: number[];
  /** The share of the value that these five cover. It is below 1 if time ran out. */
  scanned: number;
  /** Base64 of little-endian float32 `[count, height, width, channels]`. */
  pixels: string;
}

export interface ToViewer {
  expression: string;
  /** The last good one. */
  image?: Image;
  /** Why it may no longer be the expression's value. */
  stale?: string;
  error?: string;
}

/** The viewer asks for the image once it has loaded, and again for another layout or page. */
export interface FromViewer {
  first?: number;
  layout?: string;
}
