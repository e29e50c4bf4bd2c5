// What the TSDoc of the public API must say.

const KIND = /\b[Cc]ollective\b|\b(Local|One-sided|Point-to-point)\b/;
const DEFAULT_KIND = /\bCalls are (collective|local|one-sided|point-to-point)\b/;
const NOT_COLLECTIVE = /\b(No call is|No method is|None is|Only [\w ]+ are) collective\b/i;

const saysKind = ({ comment }) => KIND.test(comment.replace(/`.*?`/g, ''));

/** A method's comment, with the kind of call that its class gives to those that name none. */
export function commentWithKind(member, owner) {
  const comments = `${member.ownerComment} ${owner.comment}`;
  const kind = DEFAULT_KIND.exec(comments)?.[1] ?? (NOT_COLLECTIVE.test(comments) && 'not collective');
  if (!member.callable || saysKind(member) || !kind) return member.comment;
  return `${member.comment} ${kind[0].toUpperCase()}${kind.slice(1)}.`;
}

function problemOf(item, name, comment = item.comment) {
  if (!item.comment) return [`${item.source}: ${name} has no TSDoc`];
  if (!item.callable || saysKind({ comment })) return [];
  return [
    `${item.source}: ${name} does not say "Collective.", "Not collective." or "Local.", nor does its class`,
  ];
}

/** One line for each export or member that breaks the rules. An interface's own comment may stand for its fields. */
export function problemsOf(entries) {
  return entries
    .filter(({ exported }) => exported)
    .flatMap((entry) => [
      ...problemOf(entry, entry.name),
      ...(entry.members ?? [])
        .filter(({ callable }) => callable || entry.signatures[0].startsWith('class'))
        .flatMap((member) =>
          problemOf(member, `${entry.name}.${member.name}`, commentWithKind(member, entry)),
        ),
    ]);
}
