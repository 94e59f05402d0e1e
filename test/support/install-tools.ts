import { requireTool, TOOL_NAMES } from './tools.ts';

for (const name of TOOL_NAMES) console.log(`${name}: ${requireTool(name)}`);
