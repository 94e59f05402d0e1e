// One Lambda execution environment: loads a handler, and runs it for each line of standard input.
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';

const [file, replyMark] = process.argv.slice(2);
const { handler } = await import(pathToFileURL(file));

for await (const line of createInterface(process.stdin)) {
  const { event, context, deadlineMs } = JSON.parse(line);
  const reply = await handler(event, { ...context, getRemainingTimeInMillis: () => deadlineMs - Date.now() }).then(
    (payload) => ({ payload }),
    (error) => ({ failed: true, payload: { errorType: error.name, errorMessage: error.message } }),
  );
  // On the same stream as the log, so that the whole log has arrived when the reply does.
  console.log(replyMark + JSON.stringify(reply));
}
process.exit();
