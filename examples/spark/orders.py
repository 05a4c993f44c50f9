"""Finds the orders of some customers, and shuffles only the orders that may be theirs."""

from local_cluster import local_cluster
from pyspark.sql import SparkSession

import bloomline.spark

ORDERS = 2_000_000


def main(spark: SparkSession) -> None:
    customers = spark.range(0, 1_000_000, 50).toDF("customer")
    orders = spark.range(ORDERS).selectExpr("id", "pmod(xxhash64(id), 1000000) AS customer")

    wanted = bloomline.spark.build(customers, "customer", fpr=0.01)
    candidates = bloomline.spark.where_present(orders, "customer", wanted).cache()
    matches = candidates.join(customers, "customer").count()

    print(f"A filter of {wanted.nbytes:,} bytes holds {wanted.capacity:,} customers.")
    print(f"Of {ORDERS:,} orders, {candidates.count():,} pass it, and {matches:,} match.")
    print(f"The plain join finds {orders.join(customers, 'customer').count():,}.")


if __name__ == "__main__":
    with local_cluster() as session:
        main(session)
