//! Opta's formation numbers, and the positions of their slots 1 to 11.

use crate::Position;
use crate::draft::Shape;

const FORMATIONS: &[(&str, &str, &str)] = &[
    ("2", "4-4-2", "GK RB LB RCMF RCB LCB RW LCMF CF SS LW"),
    ("3", "4-3-1-2", "GK RB LB DMF RCB LCB RCMF AMF CF SS LCMF"),
    ("4", "4-3-3", "GK RB LB DMF RCB LCB RCMF LCMF CF RWF LWF"),
    ("5", "4-5-1", "GK RB LB RCMF RCB LCB RW LCMF CF DMF LW"),
    ("6", "4-4-1-1", "GK RB LB RCMF RCB LCB RW LCMF CF SS LW"),
    ("7", "4-1-4-1", "GK RB LB DMF RCB LCB RW RCMF CF LCMF LW"),
    ("8", "4-2-3-1", "GK RB LB LDMF RCB LCB RAMF RDMF CF AMF LAMF"),
    ("9", "4-3-2-1", "GK RB LB DMF RCB LCB LCMF RCMF CF RAMF LAMF"),
    ("10", "5-3-2", "GK RWB LWB LCB CB RCB RCMF DMF CF SS LCMF"),
    ("11", "5-4-1", "GK RWB LWB LCB CB RCB RW RCMF CF LCMF LW"),
    ("12", "3-5-2", "GK RWB LWB LCB CB RCB RCMF LCMF CF SS DMF"),
    ("13", "3-4-3", "GK RWB LWB LCB CB RCB RCMF LCMF CF RWF LWF"),
    ("15", "4-2-2-2", "GK RB LB RDMF RCB LCB RAMF LDMF CF SS LAMF"),
    ("16", "3-5-1-1", "GK RWB LWB LCB CB RCB RCMF LCMF CF SS DMF"),
    ("17", "3-4-2-1", "GK RWB LWB LCB CB RCB RCMF LCMF CF RAMF LAMF"),
    ("18", "3-4-1-2", "GK RWB LWB LCB CB RCB RCMF LCMF AMF SS CF"),
    ("19", "3-1-4-2", "GK RWB LWB CB RCB LCB RCMF DMF SS CF LCMF"),
    ("20", "3-1-2-1-3", "GK RCMF LCMF LCB CB RCB AMF DMF CF RWF LWF"),
    ("21", "4-1-3-2", "GK RB LB DMF RCB LCB RW AMF SS CF LW"),
    ("22", "4-2-4", "GK RB LB RCMF RCB LCB RWF LCMF SS CF LWF"),
    ("23", "4-3-1-2", "GK RB LB DMF RCB LCB RCMF AMF SS CF LCMF"),
    ("24", "3-2-4-1", "GK RDMF LDMF LCB CB RCB RAMF LAMF CF RW LW"),
    ("25", "3-3-3-1", "GK RWB LWB LCB CB RCB AMF DMF CF RAMF LAMF"),
];

/// A formation that is not listed has no shape or positions, so they are inferred.
pub fn of_formation(number: &str) -> (Shape, Vec<Position>) {
    let listed = FORMATIONS.iter().find(|listed| listed.0 == number);
    listed.map_or_else(Default::default, |(_, name, slots)| {
        (Shape::of(name), slots.split(' ').flat_map(Position::named).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_list_fills_its_formation() {
        for (number, ..) in FORMATIONS {
            let (Shape::Known(formation), mut positions) = of_formation(number) else {
                panic!("formation {number} is not in the table");
            };
            positions.sort();
            assert!(positions.iter().eq(formation.slots.keys()), "formation {number}");
        }
    }
}
