import { isolateEnvironment } from './environment.ts';

isolateEnvironment();
