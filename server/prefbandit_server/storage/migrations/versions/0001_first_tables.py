"""Studies, their logs and their images."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "studies",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("request_id", sa.Text),
        sa.Column("request_digest", sa.Text),
        sa.Column("page", sa.Text, nullable=False),
        sa.Column("respondent_token", sa.Text, nullable=False),
        sa.Column("results_token", sa.Text, nullable=False),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("item_count", sa.Integer, nullable=False),
        sa.Column("answers", sa.Integer, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("respondents", sa.Integer, nullable=False),
        sa.Column("ended", sa.Text),
    )
    op.create_index("studies_by_age", "studies", ["created_at", "id"])
    op.create_index("studies_by_request", "studies", ["request_id"], unique=True)
    op.create_table(
        "entries",
        sa.Column("study_id", sa.Text, primary_key=True),
        sa.Column("position", sa.BigInteger, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("respondent", sa.Text),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "images",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("study_id", sa.Text),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("media_type", sa.Text, nullable=False),
        sa.Column("thumbnail_type", sa.Text, nullable=False),
        sa.Column("thumbnail", sa.LargeBinary, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_index("images_by_study", "images", ["study_id", "created_at"])
