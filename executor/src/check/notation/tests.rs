use super::*;

/// Each item as `name=value|value`, sorted.
fn unified(body: &str, directions: Directions) -> Vec<String> {
    let file = format!("#\\#CIF_2.0\ndata_x\n{body}\n");
    let document = Document::parse(file.as_bytes()).unwrap();
    let list = |unified: &Unified| {
        let item = |column: cif::Column| {
            let values: Vec<_> = column
                .values()
                .map(|value| String::from_utf8_lossy(&value.content()).into_owned())
                .collect();
            format!("{}={}", column.name(), values.join("|"))
        };
        unified.document.blocks()[0].columns().map(item).collect::<Vec<_>>()
    };
    let mut items = with_unified(document.blocks(), &Aliases::default(), directions, list).unwrap();
    items.sort();
    items
}

#[test]
fn uncertainties_become_items_and_none_is_lost() {
    let split = |body| unified(body, Directions::One).join(" ");
    assert_eq!(split("loop_ _a 8.400(1) 0.25"), "_a=8.400|0.25 _a_su=0.001|0");
    assert_eq!(split("loop_ _a _a_esd 1 0 2 ?"), "_a=1|2");
    assert_eq!(split("_a 1.0(1) _a_su 0.9"), "_a=1.0(1) _a_su=0.9");
}

#[test]
fn two_spellings_are_one_item_only_if_they_agree() {
    let names = |body| unified(body, Directions::One).join(" ");
    assert_eq!(names("_cell_volume 1 _cell.volume 1"), "_cell.volume=1");
    assert_eq!(names("_cell.volume ? _cell_volume 2"), "_cell.volume=2");
    assert_eq!(
        names("_cell_volume 2 _cell.volume 1"),
        "_cell.volume/_cell_volume=2 _cell.volume=1"
    );
}

#[test]
fn any_text_survives_but_for_its_trailing_blanks() {
    for (written, text) in [
        ("\"\"\"a'\"b \n;c\"\"\"", "a'\"b\n;c"),
        ("''';a\nb'''", ";a\nb"),
        ("\n;\n\n a  \n\n;", "\n a"),
        ("'?'", "?"),
    ] {
        assert_eq!(unified(&format!("_t {written}"), Directions::One), [format!("_t={text}")]);
    }
}

#[test]
fn a_bond_is_the_same_from_either_end_and_with_the_operators_in_any_order() {
    let file = |operators, bond| {
        let names =
            "_geom_bond_atom_site_label_1 _geom_bond_atom_site_label_2 _geom_bond_site_symmetry_2";
        format!("loop_ _symmetry_equiv_pos_as_xyz {operators} loop_ {names} {bond}")
    };
    let listed = unified(&file("x,y,z -x,y+1/2,-z", "C1 O1 2_655"), Directions::One);
    assert_eq!(listed, unified(&file("-X,Y-1/2,-Z x,y,z", "O1 C1 1_655"), Directions::One));
    assert_ne!(listed, unified(&file("x,y,z -x,y+1/2,-z", "O1 C1 2_655"), Directions::One));
    let both = unified(&file("x,y,z -x,y+1/2,-z", "C1 O1 2_655"), Directions::Both);
    assert!(
        both.contains(&"_geom_bond.site_symmetry_2=-x+1,y+1/2,-z|-x+1,y-1/2,-z".into()),
        "{both:?}"
    );
}
