//! ORC's type tree, which is a list of nodes in which each comes before its children.

use firesteel_text::schema::atomic_named;
use firesteel_types::{DataType, DecimalType, Field};

use crate::proto::{Attribute, Kind, Type};

/// Names the type that Spark stores as a bare number, because ORC lacks it.
const SPARK_TYPE: &str = "spark.sql.catalyst.type";
const MAX_DEPTH: usize = 100;

/// Whether the nodes form one tree, in order, of a sane depth.
pub(crate) fn is_tree(types: &[Type]) -> bool {
    fn end_of(types: &[Type], id: usize, depth: usize) -> Option<usize> {
        let children = &types.get(id).filter(|_| depth < MAX_DEPTH)?.subtypes;
        children
            .iter()
            .try_fold(id + 1, |next, &child| (child as usize == next).then(|| end_of(types, next, depth + 1))?)
    }
    end_of(types, 0, 0) == Some(types.len())
}

/// `None` for a union, or a node that makes no sense.
pub(crate) fn sql_type(types: &[Type], id: usize) -> Option<DataType> {
    let node = &types[id];
    let child = |at: usize| sql_type(types, *node.subtypes.get(at)? as usize);
    let noted = node.attributes.iter().find(|note| note.key == SPARK_TYPE).and_then(|note| atomic_named(&note.value));
    Some(match Kind::try_from(node.kind).ok()? {
        Kind::Boolean => DataType::Boolean,
        Kind::Byte => DataType::Byte,
        Kind::Short => DataType::Short,
        Kind::Int => noted.filter(|noted| kind_of(noted) == Kind::Int).unwrap_or(DataType::Int),
        Kind::Long => noted.filter(|noted| kind_of(noted) == Kind::Long).unwrap_or(DataType::Long),
        Kind::Float => DataType::Float,
        Kind::Double => DataType::Double,
        Kind::String | Kind::Varchar | Kind::Char => DataType::String,
        Kind::Binary => DataType::Binary,
        Kind::Date => DataType::Date,
        Kind::Timestamp | Kind::TimestampInstant => DataType::Timestamp,
        // The first version of the format gave decimals no precision.
        Kind::Decimal => match (node.precision.unwrap_or(38), node.scale.unwrap_or(10)) {
            (precision, scale)
                if scale <= precision && (1..=DecimalType::MAX_PRECISION.into()).contains(&precision) =>
            {
                DataType::decimal(precision as u8, scale as u8)
            }
            _ => return None,
        },
        Kind::List => DataType::array(child(0)?, true),
        Kind::Map => DataType::map(child(0)?, child(1)?, true),
        Kind::Struct => {
            let field = |at: usize| Some(Field::new(node.field_names.get(at)?.as_str(), child(at)?, true));
            DataType::Struct((0..node.subtypes.len()).map(field).collect::<Option<_>>()?)
        }
    })
}

/// Appends the nodes of a type.
pub(crate) fn describe(data_type: &DataType, types: &mut Vec<Type>) {
    let (id, mut node) = (types.len(), Type { kind: kind_of(data_type).into(), ..Type::default() });
    types.push(Type::default());
    for child in children(data_type) {
        node.subtypes.push(types.len() as u32);
        describe(child, types);
    }
    match data_type {
        DataType::Decimal(of) => (node.precision, node.scale) = (Some(of.precision.into()), Some(of.scale.into())),
        DataType::Struct(fields) => node.field_names = fields.iter().map(|field| field.name.to_string()).collect(),
        DataType::TimestampNtz | DataType::YearMonthInterval(_) | DataType::DayTimeInterval(_) => {
            node.attributes.push(Attribute { key: SPARK_TYPE.into(), value: data_type.to_string() });
        }
        _ => {}
    }
    types[id] = node;
}

pub(crate) fn children(data_type: &DataType) -> Vec<&DataType> {
    match data_type {
        DataType::Array(of) => vec![&of.element],
        DataType::Map(of) => vec![&of.key, &of.value],
        DataType::Struct(fields) => fields.iter().map(|field| &field.data_type).collect(),
        _ => Vec::new(),
    }
}

fn kind_of(data_type: &DataType) -> Kind {
    match data_type {
        DataType::Boolean => Kind::Boolean,
        DataType::Byte => Kind::Byte,
        DataType::Short => Kind::Short,
        DataType::Int | DataType::YearMonthInterval(_) => Kind::Int,
        DataType::Long | DataType::TimestampNtz | DataType::DayTimeInterval(_) => Kind::Long,
        DataType::Float => Kind::Float,
        DataType::Double => Kind::Double,
        DataType::Decimal(_) => Kind::Decimal,
        DataType::String => Kind::String,
        DataType::Binary | DataType::Null | DataType::CalendarInterval | DataType::Time | DataType::Variant => {
            Kind::Binary
        }
        DataType::Date => Kind::Date,
        DataType::Timestamp => Kind::Timestamp,
        DataType::Array(_) => Kind::List,
        DataType::Map(_) => Kind::Map,
        DataType::Struct(_) => Kind::Struct,
    }
}
