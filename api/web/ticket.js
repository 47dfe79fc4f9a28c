// A ticket, drawn like the paper one.
import { h } from './dom.js';
import { className, day, money } from './format.js';
import { rideLine } from './ride.js';
import { known, t } from './words.js';

export const statusTag = status => h('span.tag', { 'data-status': status }, known('status', status, status));

export const ticketCard = (ticket, ...actions) => h('li.ticket', { 'data-ticket': ticket.id_text },
  h('div.spread', h('strong', `${ticket.train} · ${day(ticket.departs)}`), statusTag(ticket.status)),
  rideLine(ticket),
  ticket.status === 'displaced' && h('p.notice.bad', t('reason.displaced')),
  h('div.stub',
    h('div', h('small', className(ticket.class)), h('strong.label', ticket.label || t('ticket.noSeat'))),
    h('div', h('small', t('ticket.number', ticket.id_text)), h('span', [ticket.name, money(ticket.fare)].filter(Boolean).join(' · '))),
    h('div.actions', actions)));
