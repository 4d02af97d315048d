//! Opta's records of line-ups and substitutions, any part of which may be missing.

use anyhow::Result;

use super::codes::{code, qualifier};
use super::{Record, slots};
use crate::Side;
use crate::draft::{Draft, Sheet};

/// Notes the record if it changes who is on the pitch. `period` is all of its period's records.
pub fn follow(draft: &mut Draft, side: Side, record: &Record, period: &[&Record]) -> Result<()> {
    let (off, on) = match record.type_id {
        code::TEAM_SET_UP | code::FORMATION_CHANGE => return field(draft, side, record),
        code::PLAYER_ON => (partner(record, period), Some(record)),
        code::PLAYER_OFF if partner(record, period).is_none() => (Some(record), None),
        _ => return Ok(()),
    };
    let mut enrol = |record: Option<&Record>| {
        record.and_then(Record::player).map(|id| draft.player(side, id, "")).transpose()
    };
    let (off, on) = (enrol(off)?, enrol(on)?);
    draft.substitute(side, off, on);
    Ok(())
}

fn field(draft: &mut Draft, side: Side, record: &Record) -> Result<()> {
    let list = |id| -> Vec<&str> {
        let text = record.value(id).filter(|text| !text.trim().is_empty());
        text.iter().flat_map(|text| text.split(',')).map(str::trim).collect()
    };
    let (ids, numbers) = (list(qualifier::PLAYERS), list(qualifier::SLOTS));
    let (shape, positions) = slots::of_formation(record.value(qualifier::FORMATION).unwrap_or(""));
    // Without a slot for each player the list does not even tell who is on the bench.
    let slots: Vec<usize> = numbers.iter().flat_map(|number| number.parse()).collect();
    let mut players = Vec::new();
    for (id, number) in ids.iter().zip(&slots).filter(|_| ids.len() == slots.len()) {
        // Slot 0 is the bench.
        if let Some(slot) = number.checked_sub(1).filter(|_| !id.is_empty()) {
            players.push((draft.player(side, id, "")?, positions.get(slot).copied()));
        }
    }
    draft.field(side, Sheet { shape, players, ..Sheet::default() });
    Ok(())
}

/// The other half of a substitution: by the link between the two records, or else by their order
/// among the team's unlinked ones at that time.
fn partner<'a>(record: &Record, period: &[&'a Record]) -> Option<&'a Record> {
    let of_type = |type_id| {
        let is_one = move |one: &&Record| {
            one.type_id == type_id && one.contestant_id == record.contestant_id
        };
        period.iter().copied().filter(is_one)
    };
    let opposite = |one: &Record| code::PLAYER_OFF + code::PLAYER_ON - one.type_id;
    let points_to = |from: &Record, to: &Record| {
        from.value(qualifier::RELATED_EVENT).and_then(|id| id.parse().ok()) == Some(to.event_id)
    };
    let linked = |one: &Record| {
        of_type(opposite(one)).find(|other| points_to(one, other) || points_to(other, one))
    };
    linked(record).or_else(|| {
        let is_unlinked =
            |one: &&Record| one.time_min.abs_diff(record.time_min) <= 1 && linked(one).is_none();
        let mut fellows = of_type(record.type_id).filter(is_unlinked);
        let rank = fellows.position(|one| std::ptr::eq(one, record))?;
        of_type(opposite(record)).filter(is_unlinked).nth(rank)
    })
}

/// Whether a player who has gone off hurt comes back.
pub fn returns(retirement: &Record, period: &[&Record]) -> bool {
    let mut later = period.iter().skip_while(|one| !std::ptr::eq(**one, retirement));
    later.any(|one| one.type_id == code::PLAYER_RETURNS && one.player() == retirement.player())
}
