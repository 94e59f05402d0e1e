/** Made-up credentials, which the token webhook knows. */
export const AWS_CREDENTIALS = { accessKeyId: 'AKIDTESTING', secretAccessKey: 'testing-secret' };
export const AWS_REGION = 'eu-west-1';

/** Keeps every SDK and tool away from real accounts and clusters, whatever the developer's shell holds. */
export function isolateEnvironment(): void {
  for (const name of Object.keys(process.env)) if (/^(AWS_|KUBERNETES_)/.test(name)) delete process.env[name];
  Object.assign(process.env, {
    AWS_ACCESS_KEY_ID: AWS_CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: AWS_CREDENTIALS.secretAccessKey,
    AWS_REGION,
    AWS_DEFAULT_REGION: AWS_REGION,
    // Nothing can listen on port 0, so a call that was not pointed at moto fails at once.
    AWS_ENDPOINT_URL: 'http://127.0.0.1:0',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    AWS_PAGER: '',
    KUBECONFIG: '/dev/null',
    SLS_TELEMETRY_DISABLED: '1',
    SLS_NOTIFICATIONS_MODE: 'off',
  });
}
