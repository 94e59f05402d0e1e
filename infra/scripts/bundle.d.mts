export function bundleFunctions(outdir?: string): Promise<void>;
