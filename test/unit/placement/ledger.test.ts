import { describe, expect, it } from 'vitest';
import { ClusterIndex } from '../../../functions/cluster/cluster-index.ts';
import { Ledger } from '../../../functions/placement/ledger.ts';
import { node, pod } from '../../support/objects.ts';
import { modelOf } from '../execute/moves.ts';

const podOf = (name, options) => modelOf(pod(name, options)).pods[0];

function world() {
  const cluster = modelOf(node('a'), node('b'), pod('x', { node: 'a', cpu: '1' }), pod('y', { node: 'a', cpu: '2' }));
  const ledger = new Ledger(new ClusterIndex(cluster));
  const [[a, b], [x, y]] = [ledger.nodes, cluster.pods];
  const unit = x.spec.requests.get('cpu');
  /** For each node, its pods and their cores. */
  const seats = () =>
    ledger.nodes.map((each) => [...ledger.residentsOf(each).map(({ name }) => name), each.cpu / unit].join(' '));
  return { ledger, a, b, x, y, seats };
}

const AS_READ = ['x y 3', '0'];

describe('a fork', () => {
  it('shows its moves, and takes them all back', () => {
    const { ledger, b, x, y, seats } = world();
    const fork = ledger.fork();
    ledger.move(x, b, podOf('larger', { cpu: '3' }));
    ledger.move(y, b);
    ledger.move(y, undefined);
    expect(seats()).toEqual(['0', 'x 3']);
    fork.revert();
    expect(seats()).toEqual(AS_READ);
  });

  it('goes back to the seat and size that a pod had when it began', () => {
    const { ledger, a, b, x, seats } = world();
    ledger.move(x, b, podOf('larger', { cpu: '3' }));
    const fork = ledger.fork();
    ledger.move(x, a);
    fork.revert();
    expect(seats()).toEqual(['y 2', 'x 3']);
  });

  it('takes back a pod that it added', () => {
    const { ledger, b, seats } = world();
    const fork = ledger.fork();
    ledger.add(podOf('z', { node: 'b', cpu: '1' }), b);
    expect(seats()).toEqual(['x y 3', 'z 1']);
    fork.revert();
    expect([seats(), ledger.added.size]).toEqual([AS_READ, 0]);
  });

  it('can be reverted after its commit, once, and leaves later moves alone', () => {
    const { ledger, b, x, y, seats } = world();
    const fork = ledger.fork();
    ledger.move(x, b);
    fork.commit();
    ledger.move(y, b);
    expect(seats()).toEqual(['0', 'x y 3']);
    fork.revert();
    expect(seats()).toEqual(['x 1', 'y 2']);
    ledger.move(x, undefined);
    fork.revert();
    expect(seats()).toEqual(['0', 'y 2']);
  });

  it.each([
    ['commit', ['0', 'x y 3']],
    ['revert', ['y 2', 'x 1']],
  ])("takes back what is left after an inner fork's %s", (ending, between) => {
    const { ledger, b, x, y, seats } = world();
    const outer = ledger.fork();
    ledger.move(x, b);
    const inner = ledger.fork();
    ledger.move(y, b);
    inner[ending]();
    expect(seats()).toEqual(between);
    ledger.move(x, undefined);
    outer.revert();
    expect(seats()).toEqual(AS_READ);
  });

  it('tells watchers of the way back too', () => {
    const { ledger, b, x } = world();
    const heard = [];
    ledger.watch((pod, node, sign) => heard.push(`${pod.name} ${sign > 0 ? 'to' : 'from'} ${node.name}`));
    const fork = ledger.fork();
    ledger.move(x, b);
    fork.revert();
    expect(heard).toEqual(['x from a', 'x to b', 'x from b', 'x to a']);
  });

  it('takes back only the taints that it laid or lifted', () => {
    const { ledger, a, b } = world();
    ledger.steer([a]);
    const laying = ledger.fork();
    ledger.steer([a, b]);
    expect([a.tainted, b.tainted]).toEqual([true, true]);
    laying.revert();
    expect([a.tainted, b.tainted]).toEqual([true, false]);
    const lifting = ledger.fork();
    ledger.steer([a, b], false);
    expect([a.tainted, b.tainted]).toEqual([false, false]);
    lifting.revert();
    expect([a.tainted, b.tainted]).toEqual([true, false]);
  });

  it('does not take back news of a node', () => {
    const { ledger, b } = world();
    const fork = ledger.fork();
    ledger.updateNode({ ...b.node, ready: false });
    fork.revert();
    expect([b.node.ready, ledger.nodesVersion]).toEqual([false, 1]);
  });
});

it('a glance leaves no trace, even if it throws', () => {
  const { ledger, b, x, seats } = world();
  const look = () => {
    ledger.move(x, b);
    throw new Error(seats().join(', '));
  };
  expect(() => ledger.glance(look)).toThrow('y 2, x 1');
  expect([seats(), ledger.changes]).toEqual([AS_READ, []]);
  ledger.move(x, b);
  expect(ledger.changes.map(({ name }) => name)).toEqual(['a', 'b']);
});

it('a node that changes has its new capacity', () => {
  const { ledger, b } = world();
  ledger.updateNode(modelOf(node('b', { cpu: '2', memory: '1Ki' })).nodes[0]);
  expect([b.capacity('cpu'), b.capacity('memory')]).toEqual([2000, 1024]);
});
