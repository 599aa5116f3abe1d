/** The body of the adapter's answer to `dapdbg/image`; see docs/editors.md. */
export interface Image {
  dtype: string;
  shape: number[];
  /** How the axes were read, such as `NCHW`, and the other ways that they could be. */
  layout: string;
  layouts: string[];
  /** How many tiles the value holds, and how many of them `pixels` does. */
  total: number;
  count: number;
  /** A tile's size in `pixels`, which keeps every `step`th row and column. */
  height: number;
  width: number;
  channels: number;
  step: number;
  /** Over all the finite values of the tiles sent, kept or not. Null if there are none. */
  minimum: number | null;
  maximum: number | null;
  nan: number;
  inf: number;
  /** Base64 of little-endian float32 `[count, height, width, channels]`. */
  pixels: string;
}

export type ToViewer = { expression: string } & ({ image: Image } | { error: string });

/** The viewer asks for the image once it has loaded, and again for another layout. */
export interface FromViewer {
  layout?: string;
}
